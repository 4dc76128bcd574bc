"""Wire messages, REST resources, subjects, states and error codes. No I/O."""
