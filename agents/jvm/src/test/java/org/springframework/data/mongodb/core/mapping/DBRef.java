package org.springframework.data.mongodb.core.mapping;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands in for Spring Data's annotation. */
@Retention(RetentionPolicy.RUNTIME)
public @interface DBRef {}
