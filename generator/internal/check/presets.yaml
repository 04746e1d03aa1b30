# The presets that kubernetes/test-infra defined at 9cd5798cbb. The value of each label is "true".

# Set by presets that have no label.
everyJob: [AWS_ROLE_SESSION_NAME, GOPROXY, GOTOOLCHAIN]

# Those that node jobs use, with what they set.
presets:
  preset-aws-credential:
    env: [AWS_SHARED_CREDENTIALS_FILE]
    volumes: [aws-cred]
  preset-aws-ssh:
    env: [USER, AWS_SSH_PRIVATE_KEY_FILE, AWS_SSH_PUBLIC_KEY_FILE]
    volumes: [aws-ssh]
  preset-dind-enabled:
    env: [DOCKER_IN_DOCKER_ENABLED]
    volumes: [docker-graph, docker-root, modules]
  preset-e2e-containerd:
    env: [LOG_DUMP_SYSTEMD_SERVICES, KUBE_MASTER_EXTRA_METADATA, KUBE_NODE_EXTRA_METADATA, KUBE_CONTAINER_RUNTIME_ENDPOINT, KUBE_CONTAINER_RUNTIME_NAME, NETWORK_PROVIDER, NON_MASQUERADE_CIDR, KUBELET_TEST_ARGS]
  preset-e2e-containerd-ec2:
    env: [KUBE_BUILD_PLATFORMS, AWS_REGION, AWS_DEFAULT_REGION, USER, DELETE_INSTANCES]
  preset-e2e-containerd-image-load:
    env: [KUBE_LOAD_IMAGE_COMMAND]
  preset-e2e-containerd-image-load-legacy:
    env: [KUBE_LOAD_IMAGE_COMMAND]
  preset-e2e-cos-containerd:
    env: [LOG_DUMP_SYSTEMD_SERVICES]
  preset-k8s-ssh:
    env: [USER, JENKINS_GCE_SSH_PRIVATE_KEY_FILE, JENKINS_GCE_SSH_PUBLIC_KEY_FILE, GCE_SSH_PRIVATE_KEY_FILE, GCE_SSH_PUBLIC_KEY_FILE]
    volumes: [ssh]
  preset-kind-volume-mounts:
    volumes: [cgroup]
  preset-service-account:
    env: [GOOGLE_APPLICATION_CREDENTIALS, E2E_GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_APPLICATION_CREDENTIALS_DEPRECATED]
    volumes: [service]

others:
  - preset-aws-credential-aws-shared-testing
  - preset-aws-credential-boskos-scale-001-kops
  - preset-azure-aks-mgmt-identity
  - preset-azure-anonymous-pull
  - preset-azure-capz-sa-cred
  - preset-azure-community
  - preset-azure-cred
  - preset-azure-cred-only
  - preset-azure-cred-wi
  - preset-azure-windows
  - preset-bazel-remote-cache-enabled
  - preset-bazel-scratch-dir
  - preset-capz-containerd-2-0-latest
  - preset-capz-gmsa-setup
  - preset-capz-serial-slow
  - preset-capz-windows-2019
  - preset-capz-windows-2022
  - preset-capz-windows-2025
  - preset-capz-windows-azuredisk
  - preset-capz-windows-azurefile
  - preset-capz-windows-ci-entrypoint-common-main
  - preset-capz-windows-common
  - preset-capz-windows-common-pull
  - preset-capz-windows-parallel
  - preset-ci-gce-device-plugin-gpu
  - preset-cloud-provider-vsphere-e2e-config
  - preset-common-gce-windows
  - preset-do-credential
  - preset-do-spaces-credential
  - preset-e2e-gce-windows
  - preset-e2e-gce-windows-containerd
  - preset-e2e-kubemark-common
  - preset-e2e-kubemark-gce-scale
  - preset-e2e-scalability-common
  - preset-e2e-scalability-node
  - preset-e2e-scalability-periodics
  - preset-e2e-scalability-periodics-master
  - preset-e2e-scalability-presubmits
  - preset-gcve-e2e-config
  - preset-ibmcloud-cred
  - preset-ibmcloud-cred-z
  - preset-image-build
  - preset-ingress-master-yaml
  - preset-k8s-kops-aws-credential
  - preset-kops-azure-cred-wi
  - preset-kops-scalability-aws-common
  - preset-kops-scalability-common
  - preset-kops-scalability-gce-100-node
  - preset-kops-scalability-gce-5000-node
  - preset-kops-scalability-gce-common
  - preset-kops-scalability-gce-experimental
  - preset-lambda-credential
  - preset-pull-gce-device-plugin-gpu
  - preset-storage-e2e-service-account
  - preset-windows-private-registry-cred
  - preset-windows-repo-list
