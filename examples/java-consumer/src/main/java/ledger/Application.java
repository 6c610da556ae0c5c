package ledger;

import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** A consumer that posts each batch to a ledger table, once. */
@SpringBootApplication
public class Application {
  /** Only a refusal is dead-lettered. Anything else may be an outage, and is waited out. */
  @Bean
  DefaultErrorHandler errorHandler(Listener listener) {
    DefaultErrorHandler handler = new DefaultErrorHandler(
        (message, error) -> listener.giveUp(message, NestedExceptionUtils.getMostSpecificCause(error).getMessage()),
        new FixedBackOff(2000, FixedBackOff.UNLIMITED_ATTEMPTS));
    handler.setClassifications(Map.of(Batch.Refused.class, false), true);
    handler.setCommitRecovered(true);
    return handler;
  }

  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }
}
