"""What users keep on disk: folders, repositories, claims files and recipes."""
