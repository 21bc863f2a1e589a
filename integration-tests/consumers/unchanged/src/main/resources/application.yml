server.address: 127.0.0.1
spring.mvc.async.request-timeout: 100ms
management.endpoints.web.exposure.include: beans, conditions
