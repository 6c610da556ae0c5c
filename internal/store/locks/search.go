package locks

// Search is taken by whoever builds a segment of the search index, and by the trigger that takes pruned orders out.
var Search = Key{Class: 0x53420037}
