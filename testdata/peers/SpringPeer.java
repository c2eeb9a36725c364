import java.util.Map;

import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Gives up on every record of a topic, and again on every record of its dead-letter topic, until it is killed.
 * Its arguments are the broker, the topic and the consumer group.
 */
public class SpringPeer {
    public static void main(String[] args) throws InterruptedException {
        listen(args[0], args[1], args[2], false);
        listen(args[0], args[1] + "-dlt", args[2] + "-again", true);
        Thread.currentThread().join();
    }

    static void listen(String broker, String topic, String group, boolean retainExceptionHeader) {
        Deserializer<byte[]> objectsOnly = (from, value) -> {
            if (value != null && (value.length == 0 || value[0] != '{')) {
                throw new IllegalArgumentException("not an object");
            }
            return value;
        };
        var consumers = new DefaultKafkaConsumerFactory<byte[], byte[]>(
                Map.of("bootstrap.servers", broker, "group.id", group, "auto.offset.reset", "earliest"),
                new ByteArrayDeserializer(), new ErrorHandlingDeserializer<>(objectsOnly));
        var producers = new DefaultKafkaProducerFactory<byte[], byte[]>(
                Map.of("bootstrap.servers", broker), new ByteArraySerializer(), new ByteArraySerializer());
        var recoverer = new DeadLetterPublishingRecoverer(new KafkaTemplate<>(producers));
        recoverer.setRetainExceptionHeader(retainExceptionHeader);

        var properties = new ContainerProperties(topic);
        properties.setMessageListener((MessageListener<byte[], byte[]>) record -> {
            throw new IllegalStateException("the listener gives up");
        });
        var container = new KafkaMessageListenerContainer<>(consumers, properties);
        container.setCommonErrorHandler(new DefaultErrorHandler(recoverer, new FixedBackOff(0, 0)));
        container.start();
    }
}
