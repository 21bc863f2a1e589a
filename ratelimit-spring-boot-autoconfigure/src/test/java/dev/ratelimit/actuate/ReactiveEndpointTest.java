package dev.ratelimit.actuate;

import dev.ratelimit.support.TestApp;
import org.springframework.boot.WebApplicationType;

class ReactiveEndpointTest extends EndpointContract {

    @Override
    TestApp.Builder application() {
        return TestApp.of().type(WebApplicationType.REACTIVE).with("spring.webflux.hiddenmethod.filter.enabled=true");
    }
}
