// Command submitter is a service that links book.SubmitTx. A test compiles it with the first release's source.
//
// Its arguments are a database, an isolation level, a payer and ids. It sends an order of EUR 1.00 for each id, all at
// once, and each in a transaction of its own. It takes their snapshots, prints a line, and waits for its input to end.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func main() {
	url, level, payer, ids := os.Args[1], pgx.TxIsoLevel(os.Args[2]), os.Args[3], os.Args[4:]
	var ready, done sync.WaitGroup
	start := make(chan struct{})
	for _, id := range ids {
		ready.Add(1)
		wait := sync.OnceFunc(func() {
			ready.Done()
			<-start
		})
		amount := settlement.Money{Minor: 100, Currency: "EUR"}
		order := settlement.Order{Payer: payer, ID: id, Payee: "Ana", Amount: amount}
		done.Go(func() {
			if err := submit(context.Background(), url, level, order, wait); err != nil {
				log.Fatal(err)
			}
		})
	}
	ready.Wait()
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		log.Fatal(err)
	}
	close(start)
	done.Wait()
}

// submit runs its transaction again after a serialization failure.
func submit(ctx context.Context, url string, level pgx.TxIsoLevel, order settlement.Order, wait func()) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for range 1000 {
		err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: level}, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "select 1"); err != nil {
				return err
			}
			wait()
			_, err := book.SubmitTx(ctx, tx, order)
			return err
		})
		if refusal, _ := errors.AsType[*pgconn.PgError](err); refusal == nil || refusal.Code != "40001" {
			break
		}
	}
	return err
}
