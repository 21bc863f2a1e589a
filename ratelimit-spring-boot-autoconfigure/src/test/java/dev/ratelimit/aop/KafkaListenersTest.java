package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.IntegerSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.util.backoff.FixedBackOff;

/** A limited listener slows down, and handles each message once and in order, on a real broker. */
@Timeout(180)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KafkaListenersTest {

    private final EmbeddedKafkaKraftBroker broker = new EmbeddedKafkaKraftBroker(1, 1);

    @BeforeAll
    void start() {
        broker.brokerProperties(Map.of(
                "group.initial.rebalance.delay.ms", "0",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1",
                "transaction.state.log.num.partitions", "1"));
        broker.afterPropertiesSet();
    }

    @AfterAll
    void stop() {
        broker.destroy();
    }

    private DefaultKafkaProducerFactory<Integer, Integer> producers() {
        // A new partition may refuse the first batch and take the second, after which the first never fits.
        return new DefaultKafkaProducerFactory<>(
                Map.of("bootstrap.servers", broker.getBrokersAsString(), "max.in.flight.requests.per.connection", 1),
                new IntegerSerializer(),
                new IntegerSerializer());
    }

    private Inbox inboxOf(int messages, int partitions) {
        Inbox inbox = new Inbox();
        synchronized (broker) {
            broker.addTopics(new NewTopic(inbox.name, partitions, (short) 1));
        }
        var producers = producers();
        KafkaTemplate<Integer, Integer> template = new KafkaTemplate<>(producers);
        IntStream.range(0, messages)
                .mapToObj(i -> template.send(inbox.name, i % partitions, i, i))
                .toList()
                .forEach(CompletableFuture::join);
        producers.destroy();
        return inbox;
    }

    private ConcurrentKafkaListenerContainerFactory<Integer, Integer> containers(Inbox inbox) {
        var containers = new ConcurrentKafkaListenerContainerFactory<Integer, Integer>();
        containers.setConsumerFactory(new DefaultKafkaConsumerFactory<>(
                Map.of(
                        ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG,
                        broker.getBrokersAsString(),
                        ConsumerConfig.GROUP_ID_CONFIG,
                        inbox.name,
                        ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                        "earliest",
                        ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
                        200,
                        ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
                        6_000),
                new IntegerDeserializer(),
                new IntegerDeserializer()));
        containers.getContainerProperties().setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                inbox.assignments.incrementAndGet();
            }
        });
        return containers;
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aSpentQuotaCostsTheConsumerNeitherItsPartitionsNorAMessage() {
        Inbox inbox = inboxOf(6, 1);

        // Longer than both the poll interval and the ten tries of the default error handler.
        inbox.assertOutlastsASpentQuota(
                limit -> inbox.start(OfRecords.class, containers(inbox), limit), Duration.ofSeconds(13));

        assertThat(inbox.assignments).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "own", "own without seeks", "transactional"})
    @Execution(ExecutionMode.CONCURRENT)
    void manyShortWaitsInOnePollAreHandledUnderAnyErrorHandling(String handling) {
        Inbox inbox = inboxOf(40, 1);
        var containers = containers(inbox);
        var producers = producers();
        if (handling.startsWith("own")) {
            DefaultErrorHandler dropsAtOnce = new DefaultErrorHandler(new FixedBackOff(0, 0));
            dropsAtOnce.setSeekAfterError(handling.equals("own"));
            containers.setCommonErrorHandler(dropsAtOnce);
        } else if (handling.equals("transactional")) {
            producers.setTransactionIdPrefix(inbox.name);
            containers
                    .getContainerProperties()
                    .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(producers));
            containers.setAfterRollbackProcessor(new DefaultAfterRollbackProcessor<>(new FixedBackOff(0, 0)));
        }

        try (var unused = inbox.start(OfRecords.class, containers, "limit=5/s")) {
            inbox.awaitExactly(40);
        } finally {
            producers.destroy();
        }

        assertThat(inbox.secondsBetween(0, 39)).isGreaterThan(6.5);
        assertThat(inbox.assignments).hasValue(1);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchLargerThanTheLimitIsHandledOnceItIsPaidFor() {
        Inbox inbox = inboxOf(400, 1);

        try (var context = inbox.start(OfBatches.class, containers(inbox), "limit=50/s")) {
            inbox.awaitExactly(400);

            assertThat((inbox.times.get(399) / 1e9)
                            - context.getBean(OfBatches.class).began() / 1e9)
                    .isGreaterThan(6.5);
        }
        assertThat(inbox.assignments).hasValue(1);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void underTheDefaultHandlerARefusalByAServiceOrByMaxWaitDropsNothing() {
        Inbox inbox = inboxOf(6, 1);

        try (var unused = inbox.start(CallsAService.class, containers(inbox), "limit=2/2s", "max-wait=10ms")) {
            inbox.awaitExactly(6);
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchThatCallsAServiceBeginsAgainOnceAndThenWaitsWithoutLosingItsPartitions() {
        Inbox inbox = inboxOf(9, 1);

        // Each wait is longer than the poll interval.
        try (var unused = inbox.start(BatchCallsAService.class, containers(inbox), "limit=4/7s")) {
            await().atMost(Inbox.PATIENCE).until(() -> inbox.handled.contains(8));
        }

        assertThat(inbox.handled).containsExactly(0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 6, 7, 8);
        assertThat(inbox.assignments).hasValue(1);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchThatBlocksOnAServicesMonoWaitsToo() {
        Inbox inbox = inboxOf(9, 1);
        try (var unused = inbox.start(BatchBlocksOnMonos.class, containers(inbox), "limit=4/s")) {
            await().atMost(Inbox.PATIENCE).until(() -> inbox.handled.contains(8));
        }
        assertThat(inbox.handled).containsExactly(0, 1, 2, 3, 0, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchThatCanNeverPassOnOtherThreadsPausesItsContainerAndIsNotLost() {
        Inbox inbox = inboxOf(9, 1);
        try (var context = inbox.start(BatchUsesOtherThreads.class, containers(inbox), "limit=4/s")) {
            await().atMost(Inbox.PATIENCE)
                    .until(() -> context.getBean(KafkaListenerEndpointRegistry.class)
                            .getListenerContainers()
                            .iterator()
                            .next()
                            .isContainerPaused());
        }
        assertThat(inbox.handled).hasSizeLessThanOrEqualTo(16);
        inbox.handled.clear();

        try (var unused = inbox.start(BatchUsesOtherThreads.class, containers(inbox), "limit=100/d")) {
            inbox.awaitExactly(9);
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aServiceThatHasNoAllowanceAtAllDropsNothing() {
        Inbox inbox = inboxOf(3, 1);
        try (var unused = inbox.start(CallsAService.class, containers(inbox), "limit=0/month")) {
            // Longer than the ten tries of the default error handler.
            await().during(Duration.ofSeconds(12)).atMost(Inbox.PATIENCE).until(inbox.handled::isEmpty);
        }

        try (var unused = inbox.start(CallsAService.class, containers(inbox), "limit=100/d")) {
            inbox.awaitExactly(3);
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchThatIsWaitingForAServiceAtShutdownComesAgain() {
        Inbox inbox = inboxOf(6, 1);
        long stopping;

        try (var unused = inbox.start(BatchCallsAService.class, containers(inbox), "limit=3/d")) {
            await().during(Duration.ofSeconds(3)).atMost(Inbox.PATIENCE).until(() -> inbox.handled.size() == 3);
            stopping = System.nanoTime();
        }
        assertThat(Duration.ofNanos(System.nanoTime() - stopping)).isLessThan(Duration.ofSeconds(5));
        inbox.handled.clear();

        try (var unused = inbox.start(BatchCallsAService.class, containers(inbox), "limit=100/d")) {
            inbox.awaitExactly(6);
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aListenerThatCatchesAServicesRefusalIsNotHeld() {
        Inbox inbox = inboxOf(6, 1);

        try (var unused = inbox.start(CatchesRefusals.class, containers(inbox), "limit=1/d")) {
            await().atMost(Inbox.PATIENCE).until(() -> inbox.handled.size() == 5);
        }

        assertThat(inbox.handled).containsExactly(1, 2, 3, 4, 5);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aBatchThatHasFailedOnceDoesNotWaitAwayItsOtherTries() {
        Inbox inbox = inboxOf(20, 1);
        var containers = containers(inbox);
        containers.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(0, 1)));

        try (var unused = inbox.start(FailsOnce.class, containers, "limit=20/8s")) {
            inbox.awaitExactly(20);
        }
        assertThat(inbox.assignments).hasValue(1);
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void aListenerThatReturnsAFutureIsHeldToo() {
        Inbox inbox = inboxOf(20, 1);

        try (var unused = inbox.start(ReturnsFutures.class, containers(inbox), "limit=5/s")) {
            inbox.awaitExactly(20);
        }
    }

    @Test
    void anErrorHandlerThatCouldDropRefusedMessagesStopsStartUp() {
        Inbox inbox = new Inbox();

        assertThatThrownBy(() -> inbox.start(NamesAHandler.class, containers(inbox), "limit=5/s")
                        .close())
                .hasStackTraceContaining("errorHandler would be given each refused message");
    }

    /** {@code -Dlisteners.messages=10000} runs it at length. */
    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void twoInstancesShareTheLimitAndLoseNothingWhenOneRestarts() {
        int messages = Integer.getInteger("listeners.messages", 2_000);
        Inbox inbox = inboxOf(messages, 4);
        Supplier<AnnotationConfigApplicationContext> instances =
                () -> inbox.start(OfRecords.class, containers(inbox), "limit=200/s");

        try (var unused = instances.get()) {
            try (var unusedToo = instances.get()) {
                await().atMost(Inbox.PATIENCE).until(() -> inbox.handled.size() >= messages / 2);
            }
            try (var unusedToo = instances.get()) {
                await().atMost(Inbox.PATIENCE).until(() -> inbox.handled.size() >= messages);
            }
        }

        assertThat(inbox.handled)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, messages).boxed().toList());
        double pace = (messages - 200) / inbox.secondsBetween(0, messages - 200);
        System.out.printf("%d messages at %.1f a second%n", messages, pace);
        assertThat(pace).isLessThan(210);
    }

    @EnableKafka
    static class OfRecords {
        private final Inbox inbox;

        OfRecords(Inbox inbox) {
            this.inbox = inbox;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers")
        @RateLimited("inbox")
        void on(int message) {
            inbox.add(message);
        }
    }

    @EnableKafka
    static class OfBatches {
        private final Inbox inbox;
        private final long began = System.nanoTime();

        OfBatches(Inbox inbox) {
            this.inbox = inbox;
        }

        long began() {
            return began;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers", batch = "true")
        @RateLimited(value = "inbox", cost = "#messages.size()")
        void on(List<Integer> messages) {
            messages.forEach(inbox::add);
        }
    }

    @EnableKafka
    static class FailsOnce {
        private final Inbox inbox;
        private boolean failed;

        FailsOnce(Inbox inbox) {
            this.inbox = inbox;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers", batch = "true")
        @RateLimited(value = "inbox", cost = "#messages.size()")
        void on(List<Integer> messages) {
            if (!failed) {
                failed = true;
                throw new IllegalStateException("The database is restarting");
            }
            messages.forEach(inbox::add);
        }
    }

    @EnableKafka
    static class ReturnsFutures {
        private final Inbox inbox;

        ReturnsFutures(Inbox inbox) {
            this.inbox = inbox;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers")
        @RateLimited("inbox")
        CompletableFuture<Void> on(int message) {
            inbox.add(message);
            return CompletableFuture.completedFuture(null);
        }
    }

    static class NamesAHandler {
        @KafkaListener(topics = "${inbox}", errorHandler = "logsAndGoesOn")
        @RateLimited("inbox")
        void on(int message) {}
    }

    @EnableKafka
    static class CallsAService {
        private final Inbox inbox;
        private final Inbox.Mailer mailer;

        CallsAService(Inbox inbox, Inbox.Mailer mailer) {
            this.inbox = inbox;
            this.mailer = mailer;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers")
        void on(int message) {
            mailer.send();
            inbox.add(message);
        }
    }

    @EnableKafka
    static class BatchCallsAService {
        private final Inbox inbox;
        private final Inbox.Mailer mailer;

        BatchCallsAService(Inbox inbox, Inbox.Mailer mailer) {
            this.inbox = inbox;
            this.mailer = mailer;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers", batch = "true")
        void on(List<Integer> messages) {
            for (int message : messages) {
                mailer.send();
                inbox.add(message);
            }
        }
    }

    @EnableKafka
    record BatchBlocksOnMonos(Inbox inbox, Inbox.Mailer mailer) {
        @KafkaListener(topics = "${inbox}", containerFactory = "containers", batch = "true")
        void on(List<Integer> messages) {
            for (int message : messages) {
                mailer.sendLater().block();
                inbox.add(message);
            }
        }
    }

    @EnableKafka
    record BatchUsesOtherThreads(Inbox inbox, Inbox.Mailer mailer) {
        @KafkaListener(topics = "${inbox}", containerFactory = "containers", batch = "true")
        void on(List<Integer> messages) {
            for (int message : messages) {
                CompletableFuture.runAsync(mailer::send).join();
                inbox.add(message);
            }
        }
    }

    @EnableKafka
    static class CatchesRefusals {
        private final Inbox inbox;
        private final Inbox.Mailer mailer;

        CatchesRefusals(Inbox inbox, Inbox.Mailer mailer) {
            this.inbox = inbox;
            this.mailer = mailer;
        }

        @KafkaListener(topics = "${inbox}", containerFactory = "containers")
        void on(int message) {
            try {
                mailer.send();
            } catch (RateLimitExceededException refused) {
                inbox.add(message);
            }
        }
    }
}
