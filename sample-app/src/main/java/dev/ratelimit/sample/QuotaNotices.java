package dev.ratelimit.sample;

import dev.ratelimit.RateLimitEvent;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Where a real shop would write to its customer. */
@Component
class QuotaNotices {

    private static final Log log = LogFactory.getLog(QuotaNotices.class);

    @EventListener(condition = "#event.policy() == 'tokens'")
    void onQuotaEvent(RateLimitEvent event) {
        log.info(event.type() + ": a customer has " + event.remaining() + " of " + event.limit() + " tokens left");
    }
}
