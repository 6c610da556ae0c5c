package locks

// ControlsMemory is taken by whoever fills the memory of the controls from earlier orders. Writers of orders share
// it if they can, and never wait for it. The function settlement.memory_is_being_filled has the same number.
var ControlsMemory = Key{Class: 0x53420022}
