package cl

// ThreadStack returns 0: the size of a driver's stacks is not known.
func ThreadStack() int64 { return 0 }
