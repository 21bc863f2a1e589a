package com.example;

import org.springframework.boot.WebApplicationType;

class ReactiveModelsTest extends ModelsContract {

    @Override
    WebApplicationType stack() {
        return WebApplicationType.REACTIVE;
    }
}
