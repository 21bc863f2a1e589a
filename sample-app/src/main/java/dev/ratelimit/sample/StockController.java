package dev.ratelimit.sample;

import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The {@link Stockroom} over HTTP, for a load generator of your own. */
@RestController
@RequestMapping("/stock")
class StockController {

    private static final int LONGEST_WORK_MILLIS = 500;

    private final Stockroom stockroom;

    StockController(Stockroom stockroom) {
        this.stockroom = stockroom;
    }

    @GetMapping("/with-shedding")
    void withShedding(@RequestParam(defaultValue = "guest") String customer)
            throws InterruptedException, TimeoutException {
        stockroom.checkWithShedding(customer);
    }

    @GetMapping("/without-shedding")
    void withoutShedding() throws InterruptedException, TimeoutException {
        stockroom.checkWithoutShedding();
    }

    @PutMapping("/work-time")
    void setWorkTime(@RequestParam int millis) {
        stockroom.setWorkTime(workTime(millis));
    }

    static Duration workTime(int millis) {
        if (millis < 1 || millis > LONGEST_WORK_MILLIS) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "Use 1 to " + LONGEST_WORK_MILLIS + " ms.");
        }
        return Duration.ofMillis(millis);
    }

    @ExceptionHandler(TimeoutException.class)
    @ResponseStatus(HttpStatus.GATEWAY_TIMEOUT)
    void noConnectionCameFree() {}
}
