"""What makes a Processing algorithm. It knows no algorithm of ours."""
