package com.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class TokenService {

    public static void main(String[] args) {
        SpringApplication.run(TokenService.class, args);
    }
}
