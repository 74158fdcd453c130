package dev.shakedown.agent.database.jdbc;

import dev.shakedown.agent.json.Members;
import dev.shakedown.agent.runtime.Schemas;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A column of a table. */
final class Column {
  private static final Map<String, String> TYPES = new HashMap<>();
  private static final Map<String, Integer> BITS = new HashMap<>();
  private static final Pattern QUOTED = Pattern.compile("'((?:[^']|'')*+)'");

  /** Drivers give this, or more, for a type without a limit. */
  private static final long UNLIMITED = 1_000_000_000;

  static {
    integers(8, "tinyint");
    integers(16, "smallint,int2,smallserial");
    integers(24, "mediumint");
    integers(32, "int,integer,int4,serial");
    integers(64, "bigint,int8,bigserial");
    types("decimal", "decimal,numeric,number");
    types("float", "real,float,float4,float8,double,double precision,decfloat");
    types("boolean", "bool,boolean");
    types("text", "char,character,bpchar,varchar,character varying,varchar_ignorecase,citext,enum");
    types("text", "text,tinytext,mediumtext,longtext,clob,character large object,nchar,nvarchar");
    types("date", "date");
    types("time", "time,timetz,time with time zone");
    types("timestamp", "timestamp,timestamptz,timestamp with time zone,datetime");
    types("timestamp", "timestamp with timezone");
    types("uuid", "uuid");
    types("json", "json,jsonb");
    types("binary", "binary,varbinary,binary varying,bytea,binary large object");
    types("binary", "blob,tinyblob,mediumblob,longblob");
    types("array", "array");
  }

  final String name;
  final List<String> values = new ArrayList<>();
  String type;
  int bits;
  boolean unsigned;
  boolean required;
  boolean hasDefault;
  boolean computed;

  /** Null, "default" or "always". */
  String counter;

  private String nativeType;
  private long length;
  private long scale;

  Column(String name) {
    this.name = name;
  }

  private static void types(String type, String names) {
    for (String name : names.split(",")) {
      TYPES.put(name, type);
    }
  }

  private static void integers(int bits, String names) {
    types("integer", names);
    for (String name : names.split(",")) {
      BITS.put(name, bits);
    }
  }

  /** The size is in characters, bytes or digits, and 0 if there is no limit. */
  void setType(String spelt, long size, long digitsAfterPoint) {
    String lower = spelt.toLowerCase(Locale.ROOT);
    String plain = lower.endsWith(" array") ? "array" : lower.replaceFirst("(?s)\\(.*\\)", "");
    nativeType = plain.equals("enum") ? spelt.substring(0, plain.length()) : spelt;
    type = TYPES.getOrDefault(plain, "other");
    bits = BITS.getOrDefault(plain, 0);
    boolean sized = type.matches("text|binary|decimal") && !plain.equals("enum");
    length = sized && size < UNLIMITED && digitsAfterPoint < Short.MAX_VALUE ? size : 0;
    scale = digitsAfterPoint;
    if (plain.equals("enum")) {
      setValues(spelt);
    }
  }

  /** Takes the constants from a type such as {@code enum('a','b')}. */
  void setValues(String declaration) {
    values.clear();
    for (Matcher quoted = QUOTED.matcher(declaration); quoted.find(); ) {
      values.add(quoted.group(1).replace("''", "'"));
    }
  }

  Map<String, Object> describe() {
    Map<String, Object> json = Schemas.of("name", name, "type", type, "native", nativeType);
    boolean whole = type.equals("integer");
    Members.put(json, "bits", whole ? bits : null);
    Members.put(json, "unsigned", unsigned);
    Members.put(json, "length", length > 0 ? length : null);
    Members.put(json, "scale", length > 0 && scale >= 0 && type.equals("decimal") ? scale : null);
    Members.put(json, "values", values);
    Members.put(json, "required", required);
    Members.put(json, "default", hasDefault && !computed);
    Members.put(json, "counter", counter);
    Members.put(json, "computed", computed);
    return json;
  }
}
