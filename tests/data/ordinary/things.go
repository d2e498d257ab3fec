// Things that ordinary Go programs do. `things NAME` does one, and prints `ok` if it worked.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func run(thing string) bool {
	fixed := "/tmp/" + os.Getenv("NAME")
	switch thing {
	case "fixed_file":
		os.MkdirAll(fixed+"/a", 0o755)
		os.WriteFile(fixed+"/a/file", []byte("abc"), 0o644)
		text, _ := os.ReadFile(fixed + "/a/file")
		return string(text) == "abc" && os.RemoveAll(fixed) == nil
	case "file_times":
		os.WriteFile(fixed, nil, 0o644)
		os.Chtimes(fixed, time.Unix(5, 0), time.Unix(5, 0))
		file, err := os.Stat(fixed)
		return err == nil && file.ModTime().Unix() == 5
	case "own_proc_files":
		_, err := os.ReadFile("/proc/self/status")
		return err == nil
	default:
		child := exec.Command("sleep", "60")
		child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return child.Start() == nil && syscall.Kill(-child.Process.Pid, syscall.SIGKILL) == nil && child.Wait() != nil
	}
}

func main() {
	if run(os.Args[1]) {
		fmt.Println("ok")
	}
}
