package cuda_test

import (
	"testing"
	"time"

	"github.com/clkit/clkit/internal/cl"
	"github.com/clkit/clkit/internal/cuda"
	"github.com/clkit/clkit/internal/testenv"
)

func TestContextOutlivesALinkButEnds(t *testing.T) {
	if !testenv.Is(t, testenv.NVIDIA) {
		t.Skip("only for NVIDIA")
	}
	uuid, err := cl.Value[[16]byte](cl.Device(testenv.Device(t).Handle()).Info(cl.DeviceUUID))
	if err != nil {
		t.Fatal(err)
	}
	held := func() bool {
		held, err := cuda.HasContext(uuid)
		if err != nil {
			t.Fatal(err)
		}
		return held
	}
	cuda.Prepare(uuid)
	if _, err := cuda.Link(uuid, []byte("no PTX")); err == nil {
		t.Error("linked what is not PTX")
	}
	if !held() {
		t.Error("the next link must make a context of its own")
	}
	for deadline := time.Now().Add(cuda.Linger + time.Minute); held(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the context still holds device memory")
		}
	}
}
