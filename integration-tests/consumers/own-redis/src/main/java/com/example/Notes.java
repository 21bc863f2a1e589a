package com.example;

import org.springframework.data.annotation.Id;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.repository.CrudRepository;

interface Notes extends CrudRepository<Notes.Note, String> {

    @RedisHash
    record Note(@Id String id, String text) {}
}
