package overlay

import "slices"

// hooks lists every edit to the standard library. What the inserted code calls
// is in _std, under the package's import path.
func hooks(minor int) []hook {
	return slices.Concat(schedulerHooks(), fatalHooks(), timeHooks(), mapHooks(minor), syncHooks(), atomicHooks(),
		randomHooks(), hostHooks(), guardHooks(), globalsHooks(), testingHooks(), synctestHooks(minor))
}

func schedulerHooks() []hook {
	const switchPoint = `if getg().detsim { detsimChannelOps--; if detsimChannelOps < 0 { DetsimHooks.ChannelOp(sys.GetCallerPC()) } }`
	const resumed = `if getg().detsim { detsimResumed() }`
	return in("runtime",
		addFields("g", `detsim, detsimBlocked, detsimWaiting, detsimOverflowed bool; detsimStray atomic.Bool; detsimTask unsafe.Pointer; `+
			`detsimStart func(); detsimGlobals *Globals; detsimThread *detsimThread; detsimBubble *synctestBubble`),
		before("gdestroy", `detsimRaceGoroutineEnded($gp); $gp.detsim, $gp.detsimOverflowed, $gp.detsimGlobals, $gp.detsimBubble = false, false, nil, nil`),
		before("newproc", `if getg().detsim && $fn != nil { f := $fn; if DetsimHooks.Go(*(*func())(unsafe.Pointer(&f)), sys.GetCallerPC()) { return } }`),
		before("gopark", `if gp := getg(); gp.detsim && detsimSimulates($reason) { detsimParkHook($unlockf, $lock, $reason); mcall(coroswitch_m); `+
			`if raceenabled || detsimVisitor != nil { detsimResumedHook() }; gp.detsimWaiting = false; return }`),
		before("goready", `if $gp.detsimBlocked { if getg().detsim { detsimReadyHook($gp) } else { $gp.detsimStray.Store(true) }; return }`),
		// The runtime yields for reasons of its own, which are no part of a run.
		wrap("Gosched"),
		replace("", "Gosched", "detsimRealGosched"),
		// During a channel wait the kernel may allocate, but the goroutine's wait
		// state is in use, so the collector must not make it wait again.
		before("gcAssistAlloc", `if getg().detsimWaiting { return }`),
		// Whichever goroutine starts a collection starts its workers and waits for them.
		before("gcStart", `if getg().detsimWaiting { return }; if getg().detsim { detsimAttach(false); defer detsimAttach(true) }`),
		before("Stack", `if getg().detsim { return copy($buf, DetsimHooks.Traceback($all)) }`),
		before("NumGoroutine", `if getg().detsim { return DetsimHooks.NumGoroutine() }`),
		wrap("Caller"), wrap("Callers"),
		wrap("newcoro"),
		before("corostart", resumed),
		after("coroswitch", resumed),
		// All tasks share one thread at a time, so none can own it. The simulator may.
		before("coroswitch_m", `if $gp.lockedm != 0 || $gp.coroarg.mp != nil { detsimCarryLock($gp) }`),
		before("LockOSThread", `if getg().detsim { return }`),
		before("UnlockOSThread", `if getg().detsim { return }`),
		addFields("hchan", `detsimMadeAt uintptr`),
		wrap("makechan"),
		before("chansend1", switchPoint),
		before("chanrecv1", switchPoint),
		before("chanrecv2", switchPoint),
		before("selectnbsend", switchPoint),
		before("selectnbrecv", switchPoint),
		before("closechan", switchPoint),
		before("selectgo", switchPoint),
		replace("selectgo", "cheaprandn", "detsimSelectOrder"),
	)
}

// fatalHooks make an error that would end the real process fail one run instead.
func fatalHooks() []hook {
	hooks := []hook{
		before("fatal", `detsimFatal($s)`),
		before("newproc", `if $fn == nil { detsimFatal("go of nil func value") }`),
		replace("sigpanic", "gp.paniconfault", "detsimPanicsOnFault(gp)"),
		before("newstack", `detsimDivertOverflow()`),
		replace("newstack", "maxstacksize", "detsimStackLimit(gp, newsize)"),
		before("checkptrStraddles", `if detsimInOneObject(uintptr($ptr), $size) { return false }`),
	}
	for _, check := range []string{"checkptrAlignment", "checkptrArithmetic", "unsafeslicecheckptr", "unsafestringcheckptr"} {
		hooks = append(hooks, replace(check, "throw", "detsimThrow"))
	}
	return in("runtime", hooks...)
}

func timeHooks() []hook {
	const switchPoint = `if getg().detsim { DetsimHooks.SwitchPoint(nil, sys.GetCallerPC()) }; `
	return in("runtime",
		addFields("timer", `detsim unsafe.Pointer`),
		before("time_runtimeNow", `if getg().detsim { DetsimHooks.Poll(sys.GetCallerPC()); if getg().bubble == nil { return detsimNow() } }`),
		before("time_runtimeNano", `if getg().detsim { DetsimHooks.Poll(sys.GetCallerPC()); if getg().bubble == nil { return detsimNano() } }`),
		before("timeSleep", `if getg().detsim { DetsimHooks.Sleep($ns, sys.GetCallerPC()); return }`),
		before("newTimer", `if getg().detsim { return detsimNewTimer($when, $period, $f, $arg) }`),
		before("stopTimer", switchPoint+`if $t.detsim != nil { return detsimStopTimer($t) }`),
		before("resetTimer", switchPoint+`if getg().detsim { return detsimResetTimer($t, $when, $period) }; $t.detsim = nil`),
		before("timer.maybeRunChan", `if $t.detsim != nil { detsimPollTimer($t.detsim); return }`),
		before("blockTimerChan", `if $c.timer.detsim != nil { return }`),
		before("unblockTimerChan", `if $c.timer.detsim != nil { return }`),
	)
}

func mapHooks(minor int) []hook {
	const maps = "internal/runtime/maps"
	// The portable hash also makes a seed replay on another kind of processor.
	// It fails on a seed or key that equals these numbers, so they are no well-known ones.
	const fixKey = `for i, key := range [4]uint64{0x7c1f93d5a4e2680b, 0xb85e07c3d96a41f7, 0x4ad3f18b6527ce95, 0xe69b2c478f05d3a1} ` +
		`{ hashkey[i] = uintptr(key) }; if true { return }`
	hashKey := in(maps, before("AlgInit", fixKey))
	if minor == 26 {
		hashKey = in("runtime", before("alginit", fixKey))
	}
	const logPointer = `if $m.detsimLogs($typ) { defer $m.detsimAssignedPointer($typ, $m.detsimState(), $key) }`
	return slices.Concat(hashKey,
		in(maps,
			replace("", "m.seed", "detsimSeed"),
			addFields("table", `detsimLog *detsimLog`),
			before("runtime_mapassign", `if $m.detsimLogs($typ) { defer $m.detsimAssigned($typ, $m.detsimState(), $key) }`),
			before("runtime_mapassign_fast32ptr", logPointer),
			before("runtime_mapassign_fast64ptr", logPointer),
			wrap("Map.Clone"),
			after("Iter.Init", `$it.detsimInit()`),
			before("Iter.Next", `if $it.dirIdx == detsimFromLog { $it.detsimNext(); return }`),
		),
		in("runtime", before("mapIterStart", `if getg().detsim && $m != nil && $m.Used() != 0 { detsimRangeAt = sys.GetCallerPC() }`)),
		in("internal/sync",
			addFields("HashTrieMap", `detsimKeys atomic.Pointer[detsimKeys[K]]`),
			replace("HashTrieMap.LoadOrStore", "newEntryNode", "ht.detsimNewEntry"),
			replace("HashTrieMap.Swap", "newEntryNode", "ht.detsimNewEntry"),
			addFields("entry", `detsimSerial uint64`),
			wrap("newEntryNode"),
			before("HashTrieMap.Range", `if $ht.detsimRange($yield) { return }`),
		),
	)
}

func syncHooks() []hook {
	// What OnceFunc and its kin make outside a run is shared between runs.
	onceFunc := func(name, results, ret string) hook {
		return before(name, `if !detsimActive() { g := $f; $f = func() `+results+` { defer detsimFirstUse(g)(); `+ret+` g() } }`)
	}
	switchPoints := []hook{
		before("Once.Do", `detsimSwitchPoint($o)`),
		before("Cond.Signal", `detsimSwitchPoint($c)`),
		before("Cond.Broadcast", `detsimSwitchPoint($c)`),
	}
	for _, method := range []string{"Load", "Store", "Clear", "LoadOrStore", "LoadAndDelete", "Delete", "Swap", "CompareAndSwap", "CompareAndDelete", "Range"} {
		switchPoints = append(switchPoints, before("Map."+method, `detsimSwitchPoint($m)`))
	}
	return in("sync", append(switchPoints,
		wrap("Mutex.Lock"), wrap("Mutex.TryLock"), wrap("Mutex.Unlock"),
		wrap("RWMutex.Lock"), wrap("RWMutex.TryLock"), wrap("RWMutex.Unlock"),
		wrap("RWMutex.RLock"), wrap("RWMutex.TryRLock"), wrap("RWMutex.RUnlock"),
		retypeField("RWMutex", "w", "detsimPlainMutex"),
		before("Cond.Wait", `if detsimActive() { $c.detsimWait(); return }`),
		before("Cond.Signal", `if $c.detsimNotify(false) { return }`),
		before("Cond.Broadcast", `$c.detsimNotify(true)`),
		wrap("WaitGroup.Add"),
		before("WaitGroup.Wait", `if detsimActive() { $wg.detsimWait(); return }`),
		before("Once.doSlow", `if $o.detsimShared() { defer detsimFirstUse($f)() }`),
		onceFunc("OnceFunc", "", ""),
		onceFunc("OnceValue", "T", "return"),
		onceFunc("OnceValues", "(T1, T2)", "return"),
		before("Pool.Get", `if detsimActive() { return $p.detsimGet() }`),
		before("Pool.Put", `if detsimActive() { $p.detsimPut($x); return }`),
	)...)
}

func randomHooks() []hook {
	return slices.Concat(
		in("runtime",
			replace("legacy_fastrand", "rand", "DetsimRand"),
			replace("legacy_fastrand64", "rand", "DetsimRand"),
			replace("legacy_fastrandn", "randn", "detsimSelectOrder"),
		),
		in("math/rand",
			before("globalRand", `if detsimActive() { return detsimGenerator() }`),
			before("Seed", `if detsimActive() { detsimSeed($seed); return }`),
			before("Read", `if detsimActive() && detsimGenerator() == detsimGlobal { return New(detsimSource{}).Read($p) }`),
		),
		in("math/rand/v2", replace("", "runtime_rand", "detsimRand")),
		in("net", replace("randInt", "runtime_rand", "detsimRand")),
		in("fmt", replace("pp.fmtPointer", "value.UnsafePointer", "detsimPointer(value).address")),
		in("hash/maphash", replace("MakeSeed", "randUint64", "detsimSeed")),
		in("crypto/internal/fips140/drbg", before("Read", `if detsimRead($b) { return }`)),
	)
}

// hostHooks give each host what a process has to itself.
func hostHooks() []hook {
	const ignore = `if detsimActive() { return }`
	return slices.Concat(
		in("runtime",
			before("GOMAXPROCS", `if getg().detsim { return detsimProcessors }`),
			before("NumCPU", `if getg().detsim { return detsimProcessors }`),
			before("SetFinalizer", `if getg().detsim && $finalizer != nil && !DetsimHooks.KeepFinalizer() { return }`),
			before("AddCleanup", `if DetsimActive() && !DetsimHooks.KeepFinalizer() { return Cleanup{} }`),
		),
		in("os",
			before("Exit", `detsimExit($code)`),
			before("Hostname", `if host := detsimHostname(); host != "" { return host, nil }`),
		),
		in("context",
			before("cancelCtx.Err", `detsimLook()`),
			addFields("afterFuncCtx", `detsimOwner any`),
			replace("AfterFunc", "a.cancelCtx", "a.detsimOwn()"),
			replace("afterFuncCtx.cancel", "a.f", "a.detsimFunc()"),
		),
		in("time", before("Location.get", `if $l == &localLoc && detsimActive() { return &utcLoc }`)),
		in("os/signal", before("Notify", ignore), before("Stop", ignore), before("cancel", ignore)),
		in("log", replace("", "std", "detsimStd()")),
		in("log/slog", replace("", "defaultLogger", "detsimDefault()")),
	)
}

// guardHooks catch a simulated goroutine that reaches for the real world.
func guardHooks() []hook {
	var files []hook
	for _, owner := range []string{"", "Root."} {
		files = append(files, before(owner+"OpenFile", `detsimOpen($name, $flag)`))
		for _, op := range []string{"Mkdir", "Remove"} {
			files = append(files, before(owner+op, `detsimEscape("changes real files with os.`+owner+op+`", $name)`))
		}
		for _, op := range []string{"Link", "Symlink"} {
			files = append(files, before(owner+op, `detsimEscape("changes real files with os.`+owner+op+`", $newname)`))
		}
	}
	for _, op := range []string{"Truncate", "Chmod", "Chown", "Lchown", "Chtimes", "Root.Chmod", "Root.Chown", "Root.Lchown", "Root.Chtimes", "Root.RemoveAll", "Root.MkdirAll"} {
		files = append(files, before(op, `detsimEscape("changes real files with os.`+op+`", $name)`))
	}
	for _, op := range []string{"Write", "WriteAt", "ReadFrom", "Truncate", "Chmod", "Chown"} {
		files = append(files, before("File."+op, `$f.detsimWrite()`))
	}
	return slices.Concat(
		in("os", files...),
		in("os",
			before("ReadDir", `detsimRead($name)`),
			before("Stat", `detsimRead($name)`),
			before("Lstat", `detsimRead($name)`),
			before("RemoveAll", `detsimEscape("changes real files with os.RemoveAll", $path)`),
			before("Rename", `detsimEscape("changes real files with os.Rename", $oldpath)`),
			before("Root.Rename", `detsimEscape("changes real files with os.Root.Rename", $oldname)`),
			before("StartProcess", `detsimEscape("starts a real process", $name)`),
		),
		in("syscall", before("Socket", `detsimEscape("opens a real socket", "")`)),
		in("net",
			before("Dialer.DialContext", `detsimDial($address)`),
			before("ListenConfig.Listen", `detsimDial($address)`),
			before("ListenConfig.ListenPacket", `detsimDial($address)`),
			before("Resolver.LookupHost", `$r.detsimLookupHost($host)`),
			before("Resolver.lookupIPAddr", `$r.detsimLookupHost($host)`),
			before("Resolver.LookupCNAME", `$r.detsimLookup($host)`),
			before("Resolver.LookupSRV", `$r.detsimLookup($name)`),
			before("Resolver.LookupMX", `$r.detsimLookup($name)`),
			before("Resolver.LookupNS", `$r.detsimLookup($name)`),
			before("Resolver.LookupTXT", `$r.detsimLookup($name)`),
			before("Resolver.LookupAddr", `$r.detsimLookup($addr)`),
		),
	)
}
