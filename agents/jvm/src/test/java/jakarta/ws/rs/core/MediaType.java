package jakarta.ws.rs.core;

/** Stands in for the class of that name. */
public final class MediaType {}
