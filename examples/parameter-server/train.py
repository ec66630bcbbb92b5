"""Fits a linear model whose weights live on the parameter servers. Workers update them without waiting."""

import argparse
import json
import os

import numpy as np
import tensorflow.compat.v1 as tf

TRUTH = np.linspace(-1, 1, 16, dtype=np.float32)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--out", required=True)
    args = parser.parse_args()

    config = json.loads(os.environ["TF_CONFIG"])
    role, index = config["task"]["type"], config["task"]["index"]
    print(f"{role} {index} of {json.dumps(config['cluster'])}")
    tf.disable_eager_execution()
    cluster = tf.train.ClusterSpec(config["cluster"])
    # A worker talks to the servers alone, so that one may finish while another starts.
    session_config = tf.ConfigProto(device_filters=["/job:ps", f"/job:{role}/task:{index}"])
    server = tf.distribute.Server(cluster, job_name=role, task_index=index, config=session_config)
    if role == "ps":
        server.join()  # never returns: Sortie ends it when the workers have ended

    with tf.device(tf.train.replica_device_setter(cluster=cluster, worker_device=f"/job:worker/task:{index}")):
        weights = tf.get_variable("weights", initializer=np.zeros_like(TRUTH))
        inputs = tf.random.normal([64, len(TRUTH)])
        loss = tf.reduce_mean(tf.square(tf.linalg.matvec(inputs, weights - TRUTH)))
        update = tf.train.GradientDescentOptimizer(0.02).minimize(loss)

    with tf.train.MonitoredTrainingSession(
        master=server.target, is_chief=index == 0, config=session_config
    ) as session:
        for step in range(1, args.steps + 1):
            value, _ = session.run([loss, update])
            if step % 100 == 0:
                print(f"step {step} loss {value:.6f}")
        learnt = session.run(weights)

    print(f"error: {np.abs(learnt - TRUTH).max():.6f}")
    if index == 0:
        np.save(os.path.join(args.out, "weights.npy"), learnt)


if __name__ == "__main__":
    main()
