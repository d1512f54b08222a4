package cl

// Windows chains exception handlers, so there is nothing to keep.

func keepSignals() (restore func())    { return func() {} }
func keepAllSignals() (restore func()) { return func() {} }
func (Platform) settleSignals()        {}
