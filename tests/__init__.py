import os

# As in the program, and before numpy loads. With more threads, BLAS rounds by a product's size.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
