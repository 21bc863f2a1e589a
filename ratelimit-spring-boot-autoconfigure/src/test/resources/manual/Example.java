import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.*;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.*;
import static org.springframework.test.web.servlet.setup.MockMvcBuilders.*;

import dev.ratelimit.*;
import dev.ratelimit.client.*;
import dev.ratelimit.test.*;
import java.time.*;
import java.util.*;
import org.junit.jupiter.api.*;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.context.annotation.*;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.*;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.publisher.*;

/** The reader's own application, into which ManualTest puts each of the manual's examples. */
abstract class Example {

    RateLimiter rateLimiter;
    ClientRateLimiter clients;
    WebClientRateLimiter webClients;
    ChatClient chat;
    Decision decision;
    Summary summary;
    String tenant;
    String tenantId;
    String question;

    /* members */

    abstract void export();

    void statements() {
        /* statements */
    }

    record Hit() {}
    record Quote() {}
    record Mail() {}
    record Hello() {}
    record Reply() {}
    record Login(String email) {}
    record Summary(long tokens, long price) {}
    record Payment(String id, String tenant, long requests) {}
    record Customer(String limits, int seats, Instant subscribedAt) {}
    record BookController(RateLimiter limiter) {}
    interface Customers { Optional<Customer> find(String key); }
    interface Geocoder {}

    /** gRPC's, which is no dependency. */
    interface StreamObserver<T> { void onError(Throwable failure); }
    interface Status { Status RESOURCE_EXHAUSTED = null; Status withDescription(String text); Exception asException(); }
}
