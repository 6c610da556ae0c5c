// Package search is the index by which one box finds any order: what a typed text matches, how the index is built, and
// how it is read.
//
// An index on order_records would be written by intake, and each of five would slow that down. So intake only adds the
// keys of its orders to a queue, by a trigger. serve later turns the queue into segments of about 20,000 orders. A
// segment has its orders' terms in sorted and compressed blocks, so the terms that begin alike are found by one look-up
// in each segment. An order is named by its key, which no hold, close or restore changes.
//
// The index only proposes. A reader takes the orders that it proposes and all that are still in the queue, the newest
// first, and asks Query.Match about each as it stands. So an order is found from the moment that it is stored, and an
// index that lags makes a search slow, never wrong.
package search
