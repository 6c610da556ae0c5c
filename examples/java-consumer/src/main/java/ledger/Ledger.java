package ledger;

import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Posts each batch once: the inbox row commits with the postings, and Redis only spares the database the question. */
@Component
class Ledger {
  private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);
  private final JdbcTemplate db;
  private final TransactionTemplate transaction;
  private final StringRedisTemplate cache;
  private final String group;

  Ledger(JdbcTemplate db, TransactionTemplate transaction, StringRedisTemplate cache, @Value("${ledger.group}") String group) {
    this.db = db;
    this.transaction = transaction;
    this.cache = cache;
    this.group = group;
  }

  void take(Batch batch, String sha256) {
    String seen = "dedup:" + group + ":" + sha256;
    try {
      if ("done".equals(cache.opsForValue().get(seen))) {
        return;
      }
    } catch (DataAccessException e) {
      LOG.warn("Redis failed; the inbox answers alone: {}", e.getMessage());
    }
    Batch.require(transaction.execute(status -> postOnce(batch, sha256)), "conflict");
    // Only after the commit: a key set any sooner would, after a crash, drop every redelivery.
    try {
      cache.opsForValue().set(seen, "done", Duration.ofDays(1));
    } catch (DataAccessException e) {
      LOG.warn("Redis failed: {}", e.getMessage());
    }
  }

  /** Returns false for a conflict, rather than throw, so that the payer's hold is committed. */
  private boolean postOnce(Batch batch, String sha256) {
    if (db.update("insert into settlement_consumer.inbox (consumer_group, source, batch_id, sha256, owner) values (?, ?, ?, ?, 'java') on conflict do nothing",
        group, batch.source(), batch.id(), sha256) == 1) {
      Batch.require(db.queryForList("select 1 from settlement_consumer.holds where (consumer_group, source, payer) = (?, ?, ?) and released_at is null",
          group, batch.source(), batch.payer()).isEmpty(), "payer_held");
      db.batchUpdate("insert into ledger values (?, ?, ?, ?, ?, ?, ?)",
          batch.orders().stream().map(o -> new Object[] {group, batch.id(), o.id(), o.attempt(), o.payee(), o.amount(), batch.currency()}).toList());
      return true;
    }
    String known = db.queryForObject("select sha256 from settlement_consumer.inbox where (consumer_group, source, batch_id) = (?, ?, ?)",
        String.class, group, batch.source(), batch.id());
    if (!sha256.equals(known)) {
      db.update("insert into settlement_consumer.holds (consumer_group, source, batch_id, payer, known_sha256, other_sha256) values (?, ?, ?, ?, ?, ?) on conflict do nothing",
          group, batch.source(), batch.id(), batch.payer(), known, sha256);
    }
    return sha256.equals(known);
  }
}
