package dev.ratelimit.store;

import java.util.function.IntPredicate;

/**
 * A time that the shared store lost usage.
 *
 * @param number counts from 1
 * @param slots the cluster slots that it affects
 * @param deliberate whether somebody flushed the store, which must stay done
 * @param emptiedAt when the store was found empty, by its clock; 0 if it kept its older usage
 */
public record DataLoss(int number, IntPredicate slots, boolean deliberate, long emptiedAt) {}
