package consumer_test

import (
	"fmt"
	"testing"

	"example.com/settlebatch/consumer"
)

// BenchmarkBacklog drains batches of 5,000 orders from 12 partitions, joining the group included.
func BenchmarkBacklog(b *testing.B) {
	const orders = 5000
	r := newRigWith(b, 12)
	for i := range b.N {
		r.publish(batchOf(fmt.Sprint("P", i%48), int64(i/48+1), orders))
	}
	b.ResetTimer()
	r.start(pay)
	r.await(consumer.Done, b.N)
	b.StopTimer()
	b.ReportMetric(float64(b.N*orders)/b.Elapsed().Seconds(), "orders/s")
}
