package cl

// keepSignals has nothing to keep: Windows chains exception handlers.
func keepSignals() (restore func()) { return func() {} }
