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
      .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
      .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final String SCHEMA = "settlement.batch.v1";

  /** id is as its sender gave it, with up to 64 characters. shortId is the one to give a bank, with up to 35. */
  record Order(String id, String shortId, long attempt, String payee, BigDecimal amount) {}

  /** A message that no retry can fix. Its text is the dead letter's error_type. */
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

  /** Throws Refused for a message that fails a check. With no trusted keys, it needs no signature. */
  static Batch read(String key, byte[] value, Map<String, String> headers, String source, List<PublicKey> trusted) {
    String sha256 = digest(value);
    if (!trusted.isEmpty()) {
      String signature = headers.getOrDefault("signature", "");
      require(trusted.stream().anyMatch(signer -> signedBy(signer, sha256, signature)), "bad_signature");
    }
    require(headers.getOrDefault("sha256", sha256).equalsIgnoreCase(sha256), "sha256_mismatch");
    Batch batch = decode(parse(value));
    require(batch.payer.equals(key), "key_mismatch");
    require(batch.source.equals(source), "wrong_source");
    return batch;
  }

  private static JsonNode parse(byte[] value) {
    try {
      return JSON.readTree(value);
    } catch (IOException e) {
      throw new Refused("invalid_batch"); // The cause could quote an order.
    }
  }

  private static Batch decode(JsonNode json) {
    List<Order> orders = new ArrayList<>();
    for (JsonNode order : json.path("orders")) {
      long attempt = order.has("attempt") ? number(order, "attempt") : 1;
      String shortId = text(order, "id");
      String id = order.has("full_id") ? text(order, "full_id") : shortId;
      orders.add(new Order(id, shortId, attempt, text(order, "payee"), amount(order, "amount")));
    }
    Batch batch =
        new Batch(text(json, "source"), text(json, "id"), text(json, "payer"), text(json, "currency"), orders);
    long distinctIds = orders.stream().map(Order::shortId).distinct().count();
    requireValid(text(json, "schema").equals(SCHEMA));
    requireValid(batch.id.equals(batch.payer + "-" + number(json, "sequence")));
    requireValid(number(json, "count") == orders.size());
    requireValid(distinctIds == orders.size());
    requireValid(amount(json, "total").compareTo(batch.total()) == 0);
    return batch;
  }

  private static boolean signedBy(PublicKey key, String sha256, String signature) {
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
    requireValid(text != null);
    requireValid(text.matches("\\P{Cntrl}{1,140}"));
    return text;
  }

  private static long number(JsonNode parent, String name) {
    JsonNode number = parent.path(name);
    requireValid(number.isInt() || number.isLong());
    requireValid(number.longValue() > 0);
    return number.longValue();
  }

  private static BigDecimal amount(JsonNode parent, String name) {
    String text = text(parent, name);
    requireValid(text.matches("\\d{1,18}(\\.\\d{1,4})?"));
    BigDecimal amount = new BigDecimal(text);
    requireValid(amount.signum() > 0);
    return amount;
  }

  private static void requireValid(boolean condition) {
    require(condition, "invalid_batch");
  }

  private static void require(boolean condition, String errorType) {
    if (!condition) {
      throw new Refused(errorType);
    }
  }
}
