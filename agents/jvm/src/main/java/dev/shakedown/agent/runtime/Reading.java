package dev.shakedown.agent.runtime;

/** Whose bytes the app took up last, and so what a parser that starts now is likely to be given. */
public enum Reading {
  NOTHING,
  BODY,
  PARSED_BODY,
  ANSWER,
  PARSED_ANSWER;

  /** Whether it is some other service's answer. */
  public boolean isAnswer() {
    return this == ANSWER || this == PARSED_ANSWER;
  }

  /** Whether a parser has already started on it. */
  public boolean isParsed() {
    return this == PARSED_BODY || this == PARSED_ANSWER;
  }
}
