package com.example;

import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {"server.address=127.0.0.1", "spring.main.web-application-type=reactive"})
class ReactiveCoroutinesTest extends CoroutinesContract {}
