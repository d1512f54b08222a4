package cl

// FlushOutput does nothing: a driver may bring a C library of its own, whose buffers are out of reach.
func FlushOutput() {}
