package javax.ejb;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands in for the annotation of that name. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Schedule {}
