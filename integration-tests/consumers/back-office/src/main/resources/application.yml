spring:
  jersey:
    application-path: /rest
  rsocket:
    server:
      address: 127.0.0.1
      port: 0
  autoconfigure:
    # Boot 3.5 would configure these for the jars that are here only for their annotations.
    exclude:
      - org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration
      - org.springframework.boot.autoconfigure.amqp.RabbitAutoConfiguration
      - org.springframework.boot.autoconfigure.pulsar.PulsarAutoConfiguration
