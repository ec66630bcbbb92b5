# What the messages of other programs say about a failure. For a line, the first rule of its origin that matches counts.
# Each rule has a fixture under its id in the tests' fixtures.txt.
#
#   origin   log (the default), kernel, gpu (nvidia-smi), or provider
#   role     cause      the trouble began with whoever printed this (the default)
#            error      the same, but it says nothing more than that the program has failed
#            killed     a process got SIGKILL. That is out_of_memory only if the kernel says so too
#            unwritten  a write has failed. That is disk_full only if one of the node's disks is
#            echo       a peer went away or kept silent. Its kind counts only if no node has a cause of its own
#            survival   the program has handled an error
#            traceback  an uncaught exception follows
#            chain      the exception that follows was raised because of the one before
#            noise      what programs print after their failure, and so no sign that they went on
#   seen     where the message can be read

# Source code in a traceback may say anything.
- {id: source-line, role: noise, pattern: '^ {4,}\S|^\s+File "|^[│╭╰]|^frame #\d|^\t', seen: Python 3.11 and PyTorch 2.13}
- {id: traceback, role: traceback, pattern: 'Traceback \(most recent call last\)|terminate called after throwing', seen: Python 3.11 and libstdc++}
- {id: chain, role: chain, pattern: '^During handling of the above exception|^The above exception was the direct cause', seen: Python 3.11}
- id: survival
  role: survival
  pattern: '(?i)\b(retrying|will retry|trying again|skipping|falling back|attempting to recover|recovered|continuing)\b'
  seen: PyTorch 2.13, which logs "retrying" while it connects
- id: mpi-connect
  role: echo
  kind: network
  pattern: 'Open MPI failed to TCP connect to a peer|At least one pair of MPI processes are unable to reach each other'
  seen: the help files of Open MPI 4 and 5
- {id: warning, role: noise, pattern: 'Warning\b|\bWARNING\b|^warning:|^W\d{4} |^\[W\d* ', seen: Python 3.11 and PyTorch 2.13}

- id: shared-memory
  kind: out_of_memory
  pattern: 'out of shared memory|insufficient shared memory \(shm\)|Error while creating shared memory segment|(/dev/shm|</torch_).*No space left on device'
  remedy: Shared memory is full. Enlarge /dev/shm, or use fewer data loader workers.
  seen: https://github.com/pytorch/pytorch/issues/108861, https://github.com/NVIDIA/nccl-tests/issues/166
- id: gpu-memory
  kind: out_of_memory
  pattern: '(CUDA|HIP)( error:)? out of memory|(?i:cuda failure).*out of memory|CUDA_ERROR_OUT_OF_MEMORY'
  remedy: A GPU's memory is full. Lower the batch size, shard the model over more GPUs, or end other processes on that GPU.
  seen: https://github.com/pytorch/pytorch/issues/18853, https://github.com/antgroup/echomimic_v2/issues/115
- id: tensorflow-memory
  kind: out_of_memory
  pattern: 'OOM when allocating tensor|XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory'
  remedy: A GPU's or the node's memory is full. Lower the batch size, or shard the model over more GPUs.
  seen: https://github.com/Azure/MachineLearningNotebooks/issues/880, https://github.com/patrickbryant1/AFProfile/issues/8
- id: host-memory
  kind: out_of_memory
  pattern: "DefaultCPUAllocator: (can't allocate|not enough) memory|^(\\S+\\.)?(_Array)?MemoryError\\b|std::bad_alloc|\\[Errno 12\\] Cannot allocate memory"
  seen: PyTorch 2.13, Python 3.11 and libstdc++
- {id: no-space, kind: disk_full, pattern: 'No space left on device|Disk quota exceeded', seen: 'https://github.com/NVIDIA/Megatron-LM/issues/878'}
- id: torch-save
  role: unwritten
  pattern: 'PytorchStreamWriter failed writing file|inline_container\.cc.*unexpected pos|basic_ios::clear: iostream error'
  seen: https://github.com/hiyouga/LlamaFactory/issues/1223, https://github.com/innnky/so-vits-svc/issues/46
- id: cuda-ecc
  kind: gpu_fault
  pattern: 'uncorrectable ECC error encountered'
  seen: https://github.com/huggingface/accelerate/issues/1192, https://github.com/vllm-project/vllm/issues/5222
- id: cuda-nvlink
  kind: gpu_fault
  pattern: 'uncorrectable NVLink error detected'
  seen: https://github.com/pytorch/pytorch/issues/58155
- id: nccl-port
  kind: network
  pattern: 'NCCL WARN NET/IB.*Got async event ?: (port error|local catastrophic error)'
  seen: https://github.com/NVIDIA/nccl/issues/905, https://github.com/NVIDIA/nccl/issues/230
- id: killed
  role: killed
  pattern: '\d Killed\b|^Killed$|killed by signal: Killed|exitcode *: (-9|137)\b|Signal 9 \(SIGKILL\)|signal SIGKILL|on signal 9\b|(Exit code: +|with exit status )137\b'
  seen: bash, torchrun, Open MPI 4 and 5, https://github.com/pytorch/pytorch/issues/8976

- id: nccl-timeout
  role: echo
  kind: hang
  pattern: 'Watchdog caught collective operation timeout'
  seen: https://github.com/pytorch/pytorch/issues/118369, https://github.com/hiyouga/LlamaFactory/issues/7396
- {id: gloo-timeout, role: echo, kind: hang, pattern: 'Timed out waiting \d+ms for (recv|send) operation|gloo.*Read timeout', seen: PyTorch 2.13}
- id: nccl-completion
  role: echo
  kind: network
  pattern: 'NET/IB.*Got completion from peer .* with (error |status=)(12\b|IBV_WC_RETRY_EXC_ERR)'
  seen: https://github.com/NVIDIA/nccl/issues/1405, https://github.com/NVIDIA/nccl/issues/1814
- id: peer-unreachable
  role: echo
  kind: network
  pattern: '(NCCL WARN|[Gg]loo|c10d|btl_tcp).*(No route to host|Network is unreachable|Connection timed out|Software caused connection abort)'
  seen: https://github.com/NVIDIA/nccl-tests/issues/166, PyTorch 2.13
- id: peer-closed
  role: echo
  pattern: 'Connection (closed|reset) by (remote )?peer|Failed to recv, got 0 bytes|MPI communication peer process has unexpectedly disconnected|has lost communication with a remote daemon'
  seen: PyTorch 2.13, https://github.com/NVIDIA/nccl/issues/1232, https://github.com/open-mpi/ompi/issues/12124, https://github.com/open-mpi/ompi/issues/6618
- id: peer-absent
  role: echo
  pattern: 'client socket has timed out|waiting for clients\. \d+/\d+ clients joined|Connection refused|Connection timed out|No route to host|Broken pipe'
  seen: PyTorch 2.13, https://github.com/NVIDIA/nccl/issues/795
- id: nccl-error
  role: echo
  pattern: 'nccl(Remote|System|Internal)Error|NCCL error|Test NCCL failure|NET/IB.*Got completion'
  seen: https://github.com/NVIDIA/nccl/issues/795, https://github.com/NVIDIA/nccl-tests/issues/252

- id: launcher
  role: noise
  pattern: 'ChildFailedError|^[E]\d{4} |^[=-]{20,}|^\S+ FAILED$|^(Failures:|Root Cause|\[\d+\]:$)|^ +(<NO_OTHER|time|host|rank|exitcode|error_file|traceback)|^Rank \d+ has failed|\[launch\.py:|^Terminated$|^wandb:|\.\. \S+ pid \d+: Test failure|^\[[\w.-]+:\d+\] '
  seen: torchrun of PyTorch 2.13, Open MPI 4 and 5, https://github.com/NVIDIA/nccl-tests/issues/322
# After a timeout the watchdog reports at length, and may end its process only much later.
- id: nccl-watchdog
  role: noise
  pattern: '^\[[EF][^]]* ProcessGroupNCCL\.cpp:\d+]'
  seen: https://github.com/snowflakedb/ArcticTraining/issues/219, https://github.com/sgl-project/sglang/issues/3424
- id: advice
  role: noise
  pattern: 'NCCL (INFO|WARN)|^(CUDA kernel errors might|For debugging consider|Compile with `TORCH|Search for `cuda|Exception raised from|Last error:)|\d+%\|'
  seen: https://github.com/kohya-ss/sd-scripts/issues/1434, https://github.com/ostris/ai-toolkit/issues/470
- id: error
  role: error
  pattern: '^[\w.]*(Error|Exception)(:|$)|^\s*what\(\): |Segmentation fault|command not found|Test CUDA failure'
  seen: Python 3.11, libstdc++, bash, https://github.com/NVIDIA/nccl-tests/issues/66

- {id: oom-kill, origin: kernel, kind: out_of_memory, pattern: '[Oo]ut of memory.*: Killed process \d+', seen: Linux}
# ECC errors, a failed row remapping, NVLink, a GPU off the bus, and its GSP firmware.
- id: xid-hardware
  origin: kernel
  kind: gpu_fault
  pattern: 'NVRM: Xid \(\S+\): (48|64|74|79|94|95|119|120|140),'
  seen: https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html, https://github.com/NVIDIA/NVSentinel/issues/155
# An exception, a page fault and a stop, which are nearly always a bug of the program.
- id: xid-program
  origin: kernel
  pattern: 'NVRM: Xid \(\S+\): (13|31|43),'
  seen: https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html
- id: gpu-lost
  origin: gpu
  kind: gpu_fault
  pattern: 'Unable to determine the device handle for GPU'
  seen: https://github.com/NVIDIA/open-gpu-kernel-modules/issues/387

- id: pod-evicted
  origin: provider
  kind: preempted
  pattern: 'its pod was evicted|Kueue has pre-empted'
  remedy: Set `recover` and a `checkpoint`. If its node was short of memory or disk, request more.
  seen: Kubernetes 1.34
- {id: pod-memory, origin: provider, kind: out_of_memory, pattern: 'OOMKilled', remedy: Raise the cluster's `memory`. Files in /dev/shm count too., seen: Kubernetes 1.34}
- {id: pod-deleted, origin: provider, kind: node_lost, pattern: 'its pod has been deleted', remedy: Set `recover` and a `checkpoint` to go on in a new pod., seen: Kubernetes 1.34}
- {id: pod-access, origin: provider, kind: access, pattern: 'is forbidden: User |^kubectl (cannot|has no|is not let)', seen: Kubernetes 1.34}
# Not as a part of a name, such as that of a host or a file.
- id: taken-back
  origin: provider
  kind: preempted
  pattern: 'SpotInstance(Termination|Shutdown)|(?i:(?<![\w./@"-])pre-?empt(ed|ion)(?![./-]?\w))'
  seen: the state reasons of EC2's API
- id: denied
  origin: provider
  kind: access
  pattern: 'UnauthorizedOperation|AccessDenied|AuthFailure|ExpiredToken|RequestExpired|InvalidClientTokenId|SignatureDoesNotMatch|OptInRequired|PendingVerification'
  seen: the error codes of EC2's API
- {id: exhausted, origin: provider, kind: capacity, pattern: 'Insufficient\w+|(?<!Request)(Limit|Count|Capacity)Exceeded', seen: the error codes of EC2's API}
- {id: invalid, origin: provider, pattern: '\bInvalid[A-Z][\w.]+:', remedy: Correct the job's cluster as the error says., seen: the error codes of EC2's API}
