package dev.ratelimit.benchmarks.overload;

import dev.ratelimit.benchmarks.overload.Simulation.Request;
import java.util.function.Consumer;

/** Unless it says otherwise, 400 requests a second meet ten slots of 20 ms, which can serve 500. */
@SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
enum Situation {
    THREE_TIMES_CAPACITY(service -> service.rate = time -> time < 10 ? 250 : 1_500),
    THE_SAME_FOR_AN_HOUR(service -> {
        service.rate = time -> time < 10 ? 250 : 1_500;
        service.seconds = 3_600;
    }),
    WORK_SLOWS_DOWN(service -> {
        service.work = time -> time < 30 ? 0.02 : 0.08;
        service.deadline = 0.5;
    }),
    FAST_AND_SLOW_ROUTES(service -> {
        uncontended(service);
        mix(service, 0.1, 0.2, 0.002);
    }),
    A_DEPENDENCY_SLOWS_DOWN(service -> {
        uncontended(service);
        service.work = time -> time % 20 < 10 ? 0.02 : 0.15;
    }),
    PAUSES_AT_HALF_LOAD(service -> {
        service.rate = time -> 250;
        service.deadline = 0.5;
        service.afterPause = time -> time % 10 > 9.7 ? Math.ceil(time / 10) * 10 : time;
    }),
    OVERLOADED_FROM_THE_START(service -> service.rate = time -> 2_500),
    FIVE_A_SECOND(service -> {
        service.rate = time -> 5;
        service.slots = time -> 1;
        service.work = time -> 0.4;
        service.deadline = 3;
        service.seconds = 1_800;
    }),
    CLIENTS_RETRY_THREE_TIMES(service -> {
        service.rate = time -> 1_000;
        service.clients = random -> {
            Request request = Simulation.request(random.nextInt(100_000));
            request.retriesLeft = 3;
            return request;
        };
    }),
    CAPACITY_RETURNS(service -> {
        service.slots = time -> time % 60 > 30 ? 3 : 20;
        service.deadline = 0.5;
    }),
    JUST_OVER_CAPACITY(service -> {
        service.rate = time -> 550;
        service.deadline = 0.5;
    }),
    NINE_TENTHS_OF_CAPACITY(service -> service.rate = time -> 450),
    A_LARGE_POOL(service -> {
        service.slots = time -> 200;
        service.work = time -> 0.1;
        service.rate = time -> 4_000;
        service.deadline = 1;
    }),
    UNEVEN_WORK(service -> {
        service.spread = 1;
        service.rate = time -> 1_500;
        service.deadline = 0.5;
    }),
    ONLY_ONE_ROUTE_IS_CONTENDED(service -> {
        service.rate = time -> 3_000;
        service.deadline = 0.5;
        service.clients = random -> {
            Request request = Simulation.request(random.nextInt(100_000));
            request.needsNoSlot = random.nextInt(3) > 0;
            request.work = request.needsNoSlot ? 0.002 : 0.02;
            return request;
        };
    }),
    STREAMS_IN_AN_OVERLOAD(service -> {
        service.rate = time -> 1_500;
        service.deadline = 0.5;
        service.clients = random -> {
            Request request = Simulation.request(random.nextInt(100_000));
            request.needsNoSlot = random.nextInt(50) == 0;
            request.work = request.needsNoSlot ? 60 : 0.02;
            return request;
        };
    }),
    A_DEPENDENCY_TAKES_SECONDS(service -> {
        uncontended(service);
        service.spread = 0.6;
        service.work = time -> time % 30 < 15 ? 0.02 : 2;
    }),
    A_DEPENDENCY_SLOWS_GRADUALLY(service -> {
        uncontended(service);
        service.work = time -> 0.02 + time % 60 / 300;
    }),
    LONG_STREAMS(service -> {
        uncontended(service);
        mix(service, 0.05, 60, 0.02);
    }),
    HALF_THE_ROUTES_ARE_SLOW(service -> {
        uncontended(service);
        service.rate = time -> time % 20 < 10 ? 20 : 2_000;
        mix(service, 0.5, 0.5, 0.002);
    }),
    WARMING_UP(service -> {
        uncontended(service);
        service.afterPause = time -> Math.max(time, 0.5);
        service.work = time -> 0.005 + 0.3 / (1 + time);
    });

    private final Consumer<Simulation> setUp;

    Situation(Consumer<Simulation> setUp) {
        this.setUp = setUp;
    }

    Simulation with(long seed) {
        Simulation service = new Simulation(seed);
        setUp.accept(service);
        return service;
    }

    private static void uncontended(Simulation service) {
        service.slots = time -> 1e9;
        service.deadline = Double.MAX_VALUE;
    }

    private static void mix(Simulation service, double shareOfSlow, double slow, double fast) {
        service.clients = random -> {
            Request request = Simulation.request(random.nextInt(100_000));
            request.work = random.nextDouble() < shareOfSlow ? slow : fast;
            return request;
        };
    }
}
