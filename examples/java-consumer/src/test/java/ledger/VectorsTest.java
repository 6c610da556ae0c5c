package ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.junit.jupiter.api.Test;

class VectorsTest {
  /** This prefix, in base64, makes a bare Ed25519 key an X.509 one. */
  private static final String X509_PREFIX = "MCowBQYDK2VwAyEA";

  private final JsonNode vectors;

  VectorsTest() throws IOException {
    vectors = Batch.JSON.readTree(new File("../../docs/wire/vectors.json"));
  }

  @Test
  void eachBatchIsReadOrRefusedAsItsVectorSays() throws GeneralSecurityException {
    byte[] der = Base64.getDecoder().decode(X509_PREFIX + vectors.get("public_key").asText());
    PublicKey signer = KeyFactory.getInstance("Ed25519").generatePublic(new X509EncodedKeySpec(der));
    for (JsonNode vector : vectors.get("batches")) {
      String countAndTotal = vector.path("count") + " " + vector.path("total").asText();
      String want = vector.path("error_type").asText(countAndTotal);
      assertEquals(want, outcome(vector, signer), vector.get("name").asText());
    }
  }

  @Test
  void eachKeyGoesToItsPartition() {
    for (Map.Entry<String, JsonNode> vector : vectors.get("partitions_of_12").properties()) {
      int got = BuiltInPartitioner.partitionForKey(vector.getKey().getBytes(UTF_8), 12);
      assertEquals(vector.getValue().intValue(), got, vector.getKey());
    }
  }

  /** Gives the batch's count and total, or the reason that it was refused. */
  private static String outcome(JsonNode vector, PublicKey signer) {
    String key = vector.get("key").asText();
    byte[] value = vector.get("value").asText().getBytes(UTF_8);
    Map<String, String> headers = Batch.JSON.convertValue(vector.get("headers"), new TypeReference<>() {});
    try {
      Batch batch = Batch.read(key, value, headers, "default", List.of(signer));
      if (vector.has("ids")) {
        assertEquals(vector.get("ids"), Batch.JSON.valueToTree(batch.orders().stream().map(Batch.Order::id).toList()));
      }
      return batch.orders().size() + " " + batch.total().toPlainString();
    } catch (Batch.Refused refusal) {
      return refusal.getMessage();
    }
  }
}
