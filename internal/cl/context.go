package cl

import "slices"

// Context is a cl_context.
type Context uintptr

// Queue is a cl_command_queue.
type Queue uintptr

// Parameters of Context.Info and Queue.Info, and the one context property that is always set.
const (
	ContextDevices  = 0x1081
	ContextPlatform = 0x1084
	QueueContext    = 0x1090
	QueueDevice     = 0x1091
	QueueProperties = 0x1093
)

// Bits of QueueProperties and DeviceQueueProperties.
const (
	QueueOutOfOrder = 1 << 0
	QueueProfiling  = 1 << 1
)

var (
	createContext  = declare("clCreateContext")
	retainContext  = declare("clRetainContext")
	releaseContext = declare("clReleaseContext")
	getContextInfo = declare("clGetContextInfo")
	createQueue    = declare("clCreateCommandQueue")
	retainQueue    = declare("clRetainCommandQueue")
	releaseQueue   = declare("clReleaseCommandQueue")
	getQueueInfo   = declare("clGetCommandQueueInfo")
	flush          = declare("clFlush")
	finish         = declare("clFinish")
)

// NewContext makes a context. Properties are name and value pairs, without the closing 0.
func (p Platform) NewContext(devices []Device, properties []uintptr) (Context, error) {
	defer keepSignals()()
	all := slices.Concat([]uintptr{ContextPlatform, uintptr(p)}, properties, []uintptr{0})
	handle, err := createContext.create(uintptr(first(all)), uintptr(len(devices)), uintptr(first(devices)), 0, 0)
	return Context(handle), err
}

// Retain adds a reference.
func (c Context) Retain() error { return retainContext.count(uintptr(c), +1) }

// Release drops a reference.
func (c Context) Release() error { return releaseContext.count(uintptr(c), -1) }

// Info asks clGetContextInfo.
func (c Context) Info(param uint32) Query { return query(getContextInfo, uintptr(c), uintptr(param)) }

// NewQueue makes a command queue.
func (c Context) NewQueue(d Device, properties uint64) (Queue, error) {
	handle, err := createQueue.create(uintptr(c), uintptr(d), uintptr(properties))
	return Queue(handle), err
}

// Retain adds a reference.
func (q Queue) Retain() error { return retainQueue.count(uintptr(q), +1) }

// Release drops a reference.
func (q Queue) Release() error { return releaseQueue.count(uintptr(q), -1) }

// Info asks clGetCommandQueueInfo.
func (q Queue) Info(param uint32) Query { return query(getQueueInfo, uintptr(q), uintptr(param)) }

// Flush sends the queued commands to the device.
func (q Queue) Flush() error { return flush.on(uintptr(q)) }

// Finish waits for the queued commands.
func (q Queue) Finish() error { return finish.on(uintptr(q)) }
