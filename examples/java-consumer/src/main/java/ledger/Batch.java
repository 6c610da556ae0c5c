package ledger;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.Signature;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** A batch message, read and checked as docs/wire.md describes it. */
record Batch(String source, String id, String payer, String currency, List<Order> orders) {
  static final ObjectMapper JSON = new ObjectMapper()
      .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION).enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final String SCHEMA = "settlement.batch.v1";

  record Order(String id, long attempt, String payee, BigDecimal amount) {}

  /** A message that no retry mends. Its text is the dead letter's error_type. */
  static final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;

    Refused(String errorType) {
      super(errorType);
    }
  }

  BigDecimal total() {
    return orders.stream().map(Order::amount).reduce(BigDecimal.ZERO, BigDecimal::add);
  }

  static String digest(byte[] value) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(value));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  static Batch read(String key, byte[] value, Map<String, String> headers, String source, List<PublicKey> trusted) {
    String sha256 = digest(value);
    require(trusted.isEmpty() || trusted.stream().anyMatch(k -> signed(k, sha256, headers.getOrDefault("signature", ""))), "bad_signature");
    require(headers.getOrDefault("sha256", sha256).equalsIgnoreCase(sha256), "sha256_mismatch");
    JsonNode m;
    try {
      m = JSON.readTree(value);
    } catch (IOException e) {
      throw new Refused("invalid_batch"); // The cause could quote an order.
    }
    List<Order> orders = new ArrayList<>();
    m.path("orders").forEach(o -> orders.add(new Order(text(o, "id"), o.has("attempt") ? number(o, "attempt") : 1, text(o, "payee"), amount(o, "amount"))));
    Batch batch = new Batch(text(m, "source"), text(m, "id"), text(m, "payer"), text(m, "currency"), orders);
    require(text(m, "schema").equals(SCHEMA)
        && batch.id.equals(batch.payer + "-" + number(m, "sequence"))
        && number(m, "count") == orders.size()
        && orders.stream().map(Order::id).distinct().count() == orders.size()
        && amount(m, "total").compareTo(batch.total()) == 0, "invalid_batch");
    require(batch.payer.equals(key), "key_mismatch");
    require(batch.source.equals(source), "wrong_source");
    return batch;
  }

  private static boolean signed(PublicKey key, String sha256, String signature) {
    try {
      Signature check = Signature.getInstance("Ed25519");
      check.initVerify(key);
      check.update((SCHEMA + "\n" + sha256).getBytes(StandardCharsets.UTF_8));
      return check.verify(Base64.getDecoder().decode(signature));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      return false;
    }
  }

  private static String text(JsonNode parent, String name) {
    String text = parent.path(name).textValue();
    require(text != null && text.matches("\\P{Cntrl}{1,140}"), "invalid_batch");
    return text;
  }

  private static long number(JsonNode parent, String name) {
    JsonNode number = parent.path(name);
    require((number.isInt() || number.isLong()) && number.longValue() > 0, "invalid_batch");
    return number.longValue();
  }

  private static BigDecimal amount(JsonNode parent, String name) {
    String text = text(parent, name);
    require(text.matches("\\d{1,18}(\\.\\d{1,4})?") && new BigDecimal(text).signum() > 0, "invalid_batch");
    return new BigDecimal(text);
  }

  static void require(boolean holds, String errorType) {
    if (!holds) {
      throw new Refused(errorType);
    }
  }
}
