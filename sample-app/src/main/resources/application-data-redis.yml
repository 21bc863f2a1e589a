# With spring-boot-starter-data-redis the limiter counts wherever the application's connection factory leads, so
# there is nothing to set under `ratelimit`. Sentinel, Cluster, TLS and credentials are read from the factory too.
#
#   mvn -q -pl sample-app -am -Pdata-redis spring-boot:run
spring:
  data:
    redis:
      host: localhost
      port: 6379
