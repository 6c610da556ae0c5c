package locks

const listClass int32 = 0x53420051

// List lets one transaction at a time store a previewed list that has a digest, so that each sees the one before.
func List(digest string) Key { return Key{Class: listClass, Object: hash(digest)} }
