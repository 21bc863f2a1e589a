package com.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class OwnJedis {

    public static void main(String[] arguments) {
        SpringApplication.run(OwnJedis.class, arguments);
    }
}
