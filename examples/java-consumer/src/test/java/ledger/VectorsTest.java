package ledger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.junit.jupiter.api.Test;

class VectorsTest {
  @Test
  void batchesAndPartitions() throws Exception {
    JsonNode vectors = Batch.JSON.readTree(new File("../../docs/wire/vectors.json"));
    // The prefix makes a bare Ed25519 key an X.509 one.
    PublicKey key = KeyFactory.getInstance("Ed25519")
        .generatePublic(new X509EncodedKeySpec(Base64.getDecoder().decode("MCowBQYDK2VwAyEA" + vectors.get("public_key").asText())));
    for (JsonNode c : vectors.get("batches")) {
      String got;
      try {
        Batch batch = Batch.read(c.get("key").asText(), c.get("value").asText().getBytes(UTF_8),
            Batch.JSON.convertValue(c.get("headers"), new TypeReference<Map<String, String>>() {}), "default", List.of(key));
        got = batch.orders().size() + " " + batch.total().toPlainString();
      } catch (Batch.Refused refusal) {
        got = refusal.getMessage();
      }
      assertEquals(c.path("error_type").asText(c.path("count") + " " + c.path("total").asText()), got, c.get("name").asText());
    }
    vectors.get("partitions_of_12").properties()
        .forEach(p -> assertEquals(p.getValue().intValue(), BuiltInPartitioner.partitionForKey(p.getKey().getBytes(UTF_8), 12)));
  }
}
