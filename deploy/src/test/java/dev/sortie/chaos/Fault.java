package dev.sortie.chaos;

import java.util.function.BooleanSupplier;

/**
 * One piece of damage, and its cure after so many milliseconds.
 *
 * @param target has only one fault at a time
 * @param strike returns whether it has hit anything
 */
record Fault(String kind, String target, BooleanSupplier strike, int millis, Runnable cure) {}
