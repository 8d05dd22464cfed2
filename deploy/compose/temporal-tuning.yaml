# Without these, each activity waits about 100 ms in the server's queues.
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
system.enableActivityEagerExecution: [{ value: true }]
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
