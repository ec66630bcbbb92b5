package dev.sortie.reader;

/** The limits that docs/job-file.md states. */
final class Limits {
  static final int FILE_BYTES = 1024 * 1024;

  /** Temporal refuses a payload of 2 MiB, and the job travels with a little more. */
  static final int JOB_BYTES = 1_500_000;

  /** Linux refuses a variable of 128 KiB. */
  static final int VARIABLE_BYTES = 100_000;

  /** Characters, with every alias and param written out; a value counts as ten at least. */
  static final int EXPANSION = 8_000_000;

  static final int DEPTH = 64;
  static final int FILE_DEPTH = 16;
  static final int STEPS = 2000;
  static final int ITERATIONS = 20_000;
  static final int COMBINATIONS = 256;

  /** Of all sweeps of all combinations, as JSON. */
  static final int SWEEP_BYTES = 64_000_000;

  static final int NODES = 1024;
  static final int ATTEMPTS = 100;
  static final int NAME_LENGTH = 64;
  static final int PATTERN_LENGTH = 1000;
  static final int PROBLEMS = 500;

  private Limits() {}
}
