package dev.ratelimit.integration.ai;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.engine.InvalidRequestException;
import dev.ratelimit.engine.PermitRequest;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.BeanFailure;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Tokens;
import dev.ratelimit.web.client.Pacer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.model.ChatResponse;

/** One call to a model, from its turn until it is settled. A stream can be cancelled from any thread. */
final class ModelCall {

    private final Pacer pacer;
    private final TokenEstimates estimates;
    private final List<PermitRequest> requests;
    private final ExpressionRoot root;
    private final Tokens estimate;
    private final StringBuilder produced = new StringBuilder();

    /** Null before it has begun, and once it is settled. */
    private Pacer.@Nullable Turn turn;

    private boolean answered;
    private long reportedInput;
    private long reportedOutput;
    private String model;

    ModelCall(
            Pacer pacer, TokenEstimates estimates, List<PermitRequest> requests, ExpressionRoot root, Tokens estimate) {
        this.pacer = pacer;
        this.estimates = estimates;
        this.requests = requests;
        this.root = root;
        this.estimate = estimate;
        this.model = estimate.model();
    }

    List<PermitRequest> requests() {
        return requests;
    }

    synchronized void begin(Pacer.Turn given) {
        turn = given;
    }

    /** Takes the answer, or a chunk of it. Completes when later calls will heed what it says of the vendor's limits. */
    synchronized CompletableFuture<?> receive(@Nullable ChatResponse response) {
        if (response == null || turn == null) {
            return completedFuture(false);
        }
        ChatResponseMetadata metadata = response.getMetadata();
        boolean first = !answered;
        answered = true;
        response.getResults().forEach(result -> TokenEstimates.append(result.getOutput(), produced));
        // Chunks report running totals.
        reportedInput =
                Math.max(reportedInput, requireNonNullElse(metadata.getUsage().getPromptTokens(), 0));
        reportedOutput =
                Math.max(reportedOutput, requireNonNullElse(metadata.getUsage().getCompletionTokens(), 0));
        // A vendor answers with a dated name, which a price that names the requested model would not match.
        model = model.isEmpty() ? requireNonNullElse(metadata.getModel(), "") : model;
        return first ? pacer.heed(turn, VendorSignals.limitsIn(metadata.getRateLimit())) : completedFuture(false);
    }

    synchronized void complete() {
        settle(reportedOutput > 0 ? reportedOutput : estimates.of(produced));
    }

    synchronized void cancel() {
        settle(Math.max(reportedOutput, estimates.of(produced)));
    }

    /** Completes when later calls will heed any refusal by the vendor. */
    synchronized CompletableFuture<?> fail(Throwable failure) {
        Pacer.Turn failed = turn;
        if (failed == null) {
            return completedFuture(false);
        }
        if (answered) {
            cancel();
        } else {
            turn = null;
            failed.reservation().undo();
        }
        VendorSignals.Response response = VendorSignals.responseIn(failure);
        return response == null ? completedFuture(false) : pacer.heed(failed, response.status(), response.headers());
    }

    private void settle(long output) {
        if (turn == null) {
            return;
        }
        Reservation reservation = turn.reservation();
        turn = null;
        root.useTokens(new Tokens(reportedInput > 0 ? reportedInput : estimate.input(), output, model));
        requests.forEach(request -> reservation.settle(request.policy().name(), price(request)));
        reservation.workEnded();
    }

    /** The answer is not lost for a price that fails, which has been logged. */
    private long price(PermitRequest request) {
        try {
            return Math.max(0, request.policy().costOf(request.key(), root));
        } catch (InvalidRequestException | BeanFailure failure) {
            return request.cost();
        }
    }
}
