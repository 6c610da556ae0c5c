package ledger;

import java.sql.SQLException;
import java.util.Map;
import org.slf4j.LoggerFactory;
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
    handler.setRetryListeners((message, error, attempt) -> LoggerFactory.getLogger(Application.class)
        .warn("partition {} offset {} attempt {}: {}", message.partition(), message.offset(), attempt, describe(error)));
    return handler;
  }

  /** A database's own message can quote an order, so only its code is logged. */
  private static String describe(Exception error) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(error);
    return cause instanceof SQLException sql ? "SQLSTATE " + sql.getSQLState() : cause.toString();
  }

  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }
}
