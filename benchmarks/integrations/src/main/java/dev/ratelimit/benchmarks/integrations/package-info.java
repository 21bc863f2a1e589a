/** Times the entry points for Kotlin, GraphQL, STOMP, WebSocket and WebClient. */
@NullMarked
package dev.ratelimit.benchmarks.integrations;

import org.jspecify.annotations.NullMarked;
