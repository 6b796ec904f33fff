"""TensorRT, cuDNN, NCCL and cuBLAS."""
